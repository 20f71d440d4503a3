// The floors that the robot has maps of.
import { askName, confirmed } from "./dialogs.js";
import { button, dim, el, filePicker, row, section } from "./dom.js";
import { change, heading } from "./pages.js";
import { api, live } from "./robot.js";
import { picture } from "./runs.js";

/** @param {{ number: number, name: string }} floor */
async function floorSection({ number, name }) {
  const here = number === live.status?.floor, path = `floors/${number}`, plan = await api("GET", path);
  const rename = () =>
    askName("Rename the floor", name).then((to) => to && change("POST", `${path}/rename`, { name: to }, "Renamed."));
  const remove = async () =>
    await confirmed(
      `Remove ${name}?`,
      "Its rooms, keep-outs and runs go too. A backup is kept on the robot.",
      "Remove",
    ) && change("DELETE", path, undefined, "Removed.");
  return section(
    name,
    here && dim("The robot is here."),
    plan && picture(plan),
    row(
      button("Rename", rename),
      el("a", { class: "button", href: `api/${path}/map.zip`, download: true }, "Export"),
      !here &&
        [
          button("Remove", remove),
          button(
            "It's here now",
            () => change("POST", "floors/switch", { number }, `The robot is on ${name}.`),
            "primary",
          ),
        ],
    ),
  );
}

export async function floors() {
  const reply = await api("GET", "floors");
  const begin = async () =>
    await confirmed(
      "Start a new floor?",
      "The robot will make a new map from here. The keep-outs of the other floors won't hold on it.",
      "Start",
    ) &&
    change("POST", "floors/switch", { number: null }, "The robot is on a new floor.");
  return reply && [
    heading("Floors", "settings", "Settings"),
    await Promise.all(reply.floors.map(floorSection)),
    section(
      "Another floor",
      dim("Carry the robot there and start a new floor. Or import a Valetudo map, or a zip with a ROS map."),
      row(
        filePicker(
          "Import a map",
          ".json,.zip",
          (file) => change("POST", "floors/import", file, "Imported. Choose “It's here now” to use it."),
        ),
        button("Start a new floor", begin),
      ),
    ),
  ];
}
