"""All that knows numba. It turns a function, and the nodes of its arguments, into machine code."""
