"""Make long changes to the database without holding up raters, and still all or nothing."""
