#include "base/asset.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

const char *asset_find(const char *path)
{
    for (const struct asset *asset = assets; asset->path; asset++)
        if (strcmp(asset->path, path) == 0)
            return asset->text;
    return NULL;
}

const char *asset_get(const char *path)
{
    const char *text = asset_find(path);
    if (!text) {
        notice("this build lacks %s", path);
        abort();
    }
    return text;
}
