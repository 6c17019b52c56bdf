"""Fresh samples, labelled by a teacher's network in our own compiled code."""
