// The views, in the order of the navigation.
//
// `render({id, signal})` returns elements. `id` comes from the address, and `signal` aborts when
// the view is left. `name` is also its icon's. With `advice`, it shows every banner on training.

import { experimentsView } from "./experiments.js";
import { itemsView } from "./items.js";
import { modelsView } from "./models.js";
import { overviewView } from "./overview.js";
import { tryView } from "./try.js";
import { usersView } from "./users.js";

export const VIEWS = [
  { name: "overview", title: "Overview", render: overviewView, advice: true },
  { name: "models", title: "Models", render: modelsView, advice: true },
  { name: "experiments", title: "Experiments", render: experimentsView },
  { name: "users", title: "Users", render: usersView },
  { name: "items", title: "Items", render: itemsView },
  { name: "try", title: "Try it", render: tryView },
];
