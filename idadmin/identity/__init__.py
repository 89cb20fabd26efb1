"""What a right id is: pure functions, without Django or I/O."""
