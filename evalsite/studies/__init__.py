"""Study designs, their tasks, who gets which, and the pages on which raters judge them."""
