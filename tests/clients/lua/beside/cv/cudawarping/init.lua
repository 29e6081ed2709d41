error("torch-opencv's own module was loaded")
