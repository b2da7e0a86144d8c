"""Results, and all that reads them: storage, statistics, plots and tables."""
