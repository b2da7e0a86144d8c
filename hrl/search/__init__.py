"""Monte Carlo tree search over options."""
