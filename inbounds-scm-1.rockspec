-- In a checkout: luarocks make
package = "inbounds"
version = "scm-1"
source = { url = "git+file://." }
description = {
  summary = "GPU operators for detection, point clouds and image warping",
  detailed = "For LuaJIT and Torch7. It includes cv.cudawarping. Building needs Rust, and no CUDA toolkit.",
  license = "Apache-2.0",
}
dependencies = { "lua == 5.1" }
build = {
  type = "make",
  build_target = "library",
  install_target = "install-rock",
  install_variables = { LUADIR = "$(LUADIR)", LIBDIR = "$(LIBDIR)" },
}
