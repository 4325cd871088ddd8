"""What Telehand costs on this machine, beside floors that need no other software."""
