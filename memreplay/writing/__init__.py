"""The operations that write."""
