"""`telehand doctor`: checks each layer of a station by listening to it. It moves nothing."""
