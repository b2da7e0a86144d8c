"""The protocols, and what all else is made of: steps, random streams, sparse rows and checks."""
