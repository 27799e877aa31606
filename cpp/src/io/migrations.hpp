// Upgrades archives of earlier formats, so that models only ever read the current one.
#pragma once

#include "mlx/classic/archive.hpp"

namespace mlx::classic::io {

/// Adds the fields that the archive's source version lacks, with values that keep its predictions.
void migrate_archive(Archive& archive);

}  // namespace mlx::classic::io
