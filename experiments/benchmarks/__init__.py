"""Speed, as ratios measured side by side, and the time and memory of every feature."""
