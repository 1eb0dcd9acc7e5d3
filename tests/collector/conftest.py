def pytest_configure(config):
    config.addinivalue_line("markers", "system_mpi: needs programs built for the system's MPIs")
