"""Learning the evaluation: training data, table tuning and the network trainer."""
