"""The lines of the velocity spectrum, and which part of the machine makes each."""
