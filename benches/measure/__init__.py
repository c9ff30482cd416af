"""How time, memory and quality are measured, and how the peers are tuned."""
