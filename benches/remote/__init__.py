"""pinfeed and the streaming loaders on an S3 server on loopback, behind a proxy that adds delay."""
