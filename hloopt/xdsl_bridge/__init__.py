"""Where hloopt's IR meets xDSL's own classes, which this package calls *stock*.

`exporting` and `importing` copy IR between the two, object by object. xDSL's passes, loaded IRDL
dialects, modules from Python and the `xdsl-opt` plugin all go through those.
"""
