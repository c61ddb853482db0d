read_matrix <- function(path) {
  values <- readBin(path, "double", file.size(path) / 4, size = 4, endian = "little")
  matrix(values[-(1:2)], values[1], values[2])
}
