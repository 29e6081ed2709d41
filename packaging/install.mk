# make install [PREFIX=/usr/local] [DESTDIR=staging] [OPENCV=opencv4]

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
LUADIR ?= $(PREFIX)/share/lua/5.1
HEADERS := include/inbounds.h $(wildcard include/*.hpp include/inbounds/*.hpp)
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
CXXFLAGS ?= -O2
, := ,

# The pkg-config name of the OpenCV to build the module for. Empty leaves the module out.
OPENCV ?= $(firstword $(foreach name,opencv5 opencv4,\
  $(shell pkg-config --exists $(name) 2>/dev/null && echo $(name))))
OLDEST_OPENCV := 4.2

# The rest of the library is installed whether or not the module can be built.
ifeq ($(OPENCV),)
OPENCV_OBSTACLE := It needs an OpenCV that pkg-config can find.
else ifeq ($(shell pkg-config --exists $(OPENCV) 2>/dev/null && echo found),)
OPENCV_OBSTACLE := pkg-config cannot find $(OPENCV).
else ifeq ($(shell pkg-config --atleast-version=$(OLDEST_OPENCV) $(OPENCV) && echo recent),)
OPENCV_OBSTACLE := It needs OpenCV $(OLDEST_OPENCV) or later, and $(OPENCV) is \
  $(shell pkg-config --modversion $(OPENCV)).
else ifeq ($(shell $(CXX) -std=c++17 -E -x c++ -include optional /dev/null >/dev/null 2>&1 \
  && echo works),)
OPENCV_OBSTACLE := It needs a C++17 compiler, which $(CXX) is not.
endif

ifdef OPENCV_OBSTACLE
override OPENCV :=
else
OPENCV_VERSION := $(shell pkg-config --modversion $(OPENCV))
OPENCV_INCLUDES := $(patsubst -I%,%,$(shell pkg-config --cflags-only-I $(OPENCV)))
OPENCV_FILES := $(wildcard \
  $(patsubst %,$(shell pkg-config --variable=libdir $(OPENCV))/libopencv_%.so,imgproc core world))
OPENCV_HAS_CUDA := $(shell $(CXX) $(OPENCV_INCLUDES:%=-I%) -E -dM -x c++ \
  -include opencv2/opencv_modules.hpp /dev/null | grep -cw HAVE_OPENCV_CUDEV)
OPENCV_DEFINES := INBOUNDS_OPENCV_HAS_CUDA=$(OPENCV_HAS_CUDA) \
  INBOUNDS_OPENCV_VERSION=$(shell echo $(OPENCV_VERSION) | awk -F. '{ print 100 * $$1 + $$2 }')
# An OpenCV with CUDA has a working GpuMat of its own.
OPENCV_PARTS := cudawarping $(if $(filter 0,$(OPENCV_HAS_CUDA)),gpumat)
endif
OPENCV_BUILD := build/opencv-$(OPENCV_VERSION)-$(OPENCV_HAS_CUDA)
OPENCV_ARCHIVES := $(OPENCV_PARTS:%=$(OPENCV_BUILD)/libinbounds_%.a)
# Wanting these symbols pulls the archives in, even after OpenCV's own definitions were seen.
OPENCV_ANCHORS := -Wl,-u,inb_opencv_cudawarping \
  $(if $(filter gpumat,$(OPENCV_PARTS)),-Wl$(,)-u$(,)inb_opencv_gpu_mat$(,)-u$(,)inb_opencv_stream)

$(OPENCV_BUILD)/%.o: bindings/opencv/%.cpp $(wildcard bindings/opencv/*.hpp) $(HEADERS) \
    bindings/opencv/include/opencv2/cudawarping.hpp
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -fPIC -fvisibility=hidden -Wall -Wextra $(CXXFLAGS) -Iinclude \
	  -Ibindings/opencv/include $(OPENCV_INCLUDES:%=-isystem %) -c $< -o $@

$(OPENCV_BUILD)/libinbounds_cudawarping.a: $(OPENCV_BUILD)/cudawarping.o
$(OPENCV_BUILD)/libinbounds_gpumat.a: $(OPENCV_BUILD)/gpu_mat.o $(OPENCV_BUILD)/stream.o
$(OPENCV_BUILD)/%.a:
	$(AR) rcs $@ $^

# Installs a template from packaging/ into a folder.
configure = mkdir -p "$(DESTDIR)$(2)" && sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|' \
  -e 's|@INCLUDEDIR@|$(INCLUDEDIR)|; s|@VERSION@|$(VERSION)|; s|@OPENCV@|$(OPENCV)|' \
  -e 's|@INCLUDE_FROM_LIB@|$(shell realpath -ms --relative-to="$(LIBDIR)" "$(INCLUDEDIR)")|' \
  -e 's|@OPENCV_VERSION@|$(OPENCV_VERSION)|; s|@OPENCV_PARTS@|$(strip $(OPENCV_PARTS))|' \
  -e 's|@OPENCV_ANCHORS@|$(strip $(OPENCV_ANCHORS))|' \
  -e 's|@OPENCV_INCLUDES@|$(OPENCV_INCLUDES)|; s|@OPENCV_FILES@|$(OPENCV_FILES)|' \
  -e 's|@OPENCV_DEFINES@|$(OPENCV_DEFINES:%=-D%)|' \
  -e 's|@OPENCV_LIBS@|$(OPENCV_PARTS:%=-linbounds_%)|' \
  packaging/$(1).in > "$(DESTDIR)$(2)/$(1)" && chmod 644 "$(DESTDIR)$(2)/$(1)"

.PHONY: install install-lua install-rock

# Under sudo there is often no cargo, and then the library must have been built already.
install: $(if $(shell command -v cargo),library) install-lua $(OPENCV_ARCHIVES)
	install -Dm755 $(LIBRARY) "$(DESTDIR)$(LIBDIR)/libinbounds.so.$(VERSION)"
	ln -sf libinbounds.so.$(VERSION) "$(DESTDIR)$(LIBDIR)/libinbounds.so.0"
	ln -sf libinbounds.so.0 "$(DESTDIR)$(LIBDIR)/libinbounds.so"
	install -m644 $(RELEASE)/libinbounds.a $(OPENCV_ARCHIVES) "$(DESTDIR)$(LIBDIR)"
	install -Dm644 -t "$(DESTDIR)$(INCLUDEDIR)" include/inbounds.h include/inbounds.hpp
	install -Dm644 -t "$(DESTDIR)$(INCLUDEDIR)/inbounds" include/inbounds/*.hpp
	@$(call configure,inbounds.pc,$(LIBDIR)/pkgconfig)
	@$(call configure,inbounds-config.cmake,$(LIBDIR)/cmake/inbounds)
	@$(call configure,inbounds-config-version.cmake,$(LIBDIR)/cmake/inbounds)
ifdef OPENCV_OBSTACLE
	@echo "The OpenCV module was left out. $(OPENCV_OBSTACLE)"
else
	install -Dm644 -t "$(DESTDIR)$(INCLUDEDIR)/inbounds/opencv/opencv2" \
	  bindings/opencv/include/opencv2/cudawarping.hpp
	@$(call configure,inbounds-cudawarping.pc,$(LIBDIR)/pkgconfig)
endif

install-lua:
	install -Dm644 -t "$(DESTDIR)$(LUADIR)" bindings/lua/*.lua
	install -Dm644 -t "$(DESTDIR)$(LUADIR)/inbounds" bindings/lua/inbounds/*.lua
	install -Dm644 -t "$(DESTDIR)$(LUADIR)/cv" bindings/lua/cv/*.lua

# For LuaRocks, whose LIBDIR is on `package.cpath`.
install-rock: install-lua
	install -Dm755 $(LIBRARY) "$(DESTDIR)$(LIBDIR)/inbounds/library.so"
