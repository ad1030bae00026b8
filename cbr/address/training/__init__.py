"""What the address domain learns: costs from practice, and rules from decisions."""
