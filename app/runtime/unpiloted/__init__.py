"""What is done with a drone while no pilot has it: lock it, check it, and land it."""
