"""From judgments to reports: the queries that feed `stats`, result pages and exports."""
