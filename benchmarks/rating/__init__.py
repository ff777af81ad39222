"""Server CPU for a judgment, beside Potato and Pearmut."""
