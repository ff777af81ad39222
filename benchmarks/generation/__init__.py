"""How fast systems train and decode, beside the textbook way."""
