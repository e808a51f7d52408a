"""`msds report`: one HTML page about a lake."""
