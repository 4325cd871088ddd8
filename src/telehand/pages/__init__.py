"""What the node and the console share as web servers: their guard, their files and their live feeds."""
