"""What a submission does where its problem is: planning, a quick check, and collecting its code."""
