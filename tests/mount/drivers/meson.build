common = static_library('drivers', 'crowd.c', 'driver.c', 'ledger.c', dependencies: dict)

executable('model', 'model.c', 'replica.c', 'shape.c', link_with: common, dependencies: dict)
executable('soak', 'soak.c', link_with: common, dependencies: dict)
