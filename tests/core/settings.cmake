set(optimisation -O2)
