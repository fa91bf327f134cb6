"""The one place that turns a name into a network: bundled, famous, saved, offered, a run's or shown."""

from cnnviz.zoo.famous import FAMOUS
from cnnviz.zoo.finding import (
    available,
    available_and_shown,
    caption,
    locate,
    models_folder,
    offered,
    open_model,
    read,
    saved_in,
)
from cnnviz.zoo.loading import announce_download, architecture_of, find, is_to_download, layers_named, load
from cnnviz.zoo.names import (
    BUILT_IN,
    BUNDLED,
    DEFAULT,
    OF_LESSONS,
    OFFERED,
    RESERVED,
    SUFFIX,
    UNTRAINED,
    is_public,
    listed_name,
    name_of,
    namesake,
    say_which,
    which_is_meant,
)
from cnnviz.zoo.published import PUBLISHED
