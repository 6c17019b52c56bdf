"""Playing, labelling and learning on an NVIDIA GPU, for `keelback train --gpu`."""
