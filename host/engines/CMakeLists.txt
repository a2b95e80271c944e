# Each engine is a library; winding_engines names them all.
