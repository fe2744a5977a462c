"""The HTTP and Socket.IO face of the station."""
