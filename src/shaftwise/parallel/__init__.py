"""Work on many recordings at once, on threads or on a cluster."""
