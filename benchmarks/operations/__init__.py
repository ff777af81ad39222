"""What each operation costs, and how that grows with the data. docs/costs.md has the method."""
