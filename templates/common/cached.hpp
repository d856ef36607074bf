#pragma once

namespace ocblas::templates {

/// Returns what the map has for the key, which `make` gives the first time. It may use the map.
template <class Map, class Make>
typename Map::mapped_type cached(Map& map, const typename Map::key_type& key, const Make& make) {
  const auto known = map.find(key);
  return known != map.end() ? known->second : map.emplace(key, make()).first->second;
}

}  // namespace ocblas::templates
