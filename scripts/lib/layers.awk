# Reports includes that do not point down the layers, or are not written from the root.

BEGIN {
  count = split("kernels src/base,src/device,src/transfer,src/core," \
                "src/engine src/provider src/api,src/age,src/tool", levels, ",")
  for (level = 1; level <= count; level++) {
    split(levels[level], layers, " ")
    for (i in layers) height[layers[i]] = level
  }
}

function layer_of(path, parts) {
  split(path, parts, "/")
  return parts[1] == "src" ? "src/" parts[2] : parts[1]
}

function complain(problem) {
  printf "%s:%d: %s\n", FILENAME, FNR, problem
  failed = 1
}

FNR == 1 {
  layer = layer_of(FILENAME)
  if (!(layer in height)) complain(layer " is not a known layer")
}

/^# *include *("|<(src|kernels|test)\/)/ {
  split($0, quoted, /["<>]/)
  header = quoted[2]
  other = layer_of(header)
  if (header == "config.h") next
  if (!(other in height) || header ~ /\.\./) {
    complain(header " is not a layer's header, written from the root")
  } else if (other != layer && height[other] >= height[layer]) {
    complain(layer " may not include " header ", which is not below it")
  }
}

END { exit failed }
