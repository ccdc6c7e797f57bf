"""Many worlds of one level, advanced in one compiled call. Start reading at batch.py."""
