std = "luajit"
-- Methods of a class may ignore their object.
self = false
