// The view's types. `npm run types` makes them from the structs in controller/console/view/.
export type * from "../../../build/page/view.js";
