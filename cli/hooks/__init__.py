"""`mem hook`: reading a client's payload and answering it. Most calls have nothing to say, so imports stay light."""
