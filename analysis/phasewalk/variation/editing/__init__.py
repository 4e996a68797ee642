"""What operators are made of: moving and striking events, and fitting pitches to the harmony."""
