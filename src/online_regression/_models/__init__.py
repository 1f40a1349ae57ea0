"""Each model is a way of keeping state. The arithmetic is in the kernel, and the statistics are in the readings."""
