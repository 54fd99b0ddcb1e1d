//! Where a point falls in a scatter's panel, and the axes that say so.

use crate::axes::Panel;
use crate::cover::stroke;
use crate::density::pixel;
use crate::image::Image;
use crate::scale::{Extent, MARGIN, Scale};
use crate::scene::{Align, GREY, Scene, Text};

/// The directions in space of right, up and towards the viewer, who is 30° round and 24° up.
const EYE: [[f64; 3]; 3] =
    [[0.866_025, 0.5, 0.0], [-0.203_368, 0.352_244, 0.913_545], [0.456_773, -0.791_154, 0.406_737]];

/// The pixels that the labels of a box take from its panel, at the sides and below.
const LABEL_ROOM: [f64; 2] = [24.0, 20.0];

pub enum View {
    /// A counting sort by pixel finds the ranks as closely as they can be seen, in bounded memory.
    Ranks {
        scales: [Scale; 2],
        below: Vec<usize>,
    },
    Plane([Scale; 2]),
    /// A box whose `edges` are what a whole scale adds to the place of its first `corner`.
    Space {
        scales: [Scale; 3],
        corner: [f64; 3],
        edges: [[f64; 3]; 3],
    },
}

impl View {
    /// For `count` values within `extent`, which `each` visits.
    pub fn ranks(
        panel: Panel,
        extent: Extent,
        count: usize,
        each: impl FnOnce(&mut dyn FnMut(f64)),
    ) -> Self {
        let (scale, mut below) = (Scale::new(extent, MARGIN), vec![0; panel.height as usize]);
        each(&mut |value| below[pixel(scale.place(value), panel.height as usize)] += 1);
        let mut total = 0;
        below.iter_mut().for_each(|count| (*count, total) = (total, total + *count));
        Self::Ranks { scales: [Scale::counting(count), scale], below }
    }

    pub fn plane(panel: Panel, [x, y, _]: [Extent; 3], equal_aspect: bool) -> Self {
        let ratio = f64::from(panel.width) / f64::from(panel.height);
        let widened = [x.at_least(y.half_length() * ratio), y.at_least(x.half_length() / ratio)];
        Self::Plane(if equal_aspect { widened } else { [x, y] }.map(|e| Scale::new(e, MARGIN)))
    }

    pub fn space(panel: Panel, extents: [Extent; 3], equal_aspect: bool) -> Self {
        let longest = extents.map(Extent::half_length).into_iter().fold(0.0, f64::max);
        let (mut extents, mut sides) = (extents, [1.0; 3]);
        if equal_aspect && longest > 0.0 {
            extents = extents.map(|extent| extent.at_least(longest / 5.0));
            sides = extents.map(|extent| extent.half_length() / longest);
        }
        let reach = EYE.map(|eye| (0..3).map(|axis| eye[axis].abs() * sides[axis]).sum::<f64>());
        let (width, height) = (f64::from(panel.width), f64::from(panel.height));
        let room = |side: f64, labels: f64| (side - 2.0 * labels).max(side / 2.0);
        let zoom = f64::min(
            room(width, LABEL_ROOM[0]) / reach[0],
            room(height, LABEL_ROOM[1] / 2.0) / reach[1],
        );
        let factors = [zoom / width, zoom / height, 1.0 / reach[2]];
        let edges =
            [0, 1, 2].map(|axis| [0, 1, 2].map(|i| EYE[i][axis] * sides[axis] * factors[i]));
        let corner = [0, 1, 2].map(|i| 0.5 - edges.iter().map(|edge| edge[i] / 2.0).sum::<f64>());
        Self::Space { scales: extents.map(|extent| Scale::new(extent, MARGIN)), corner, edges }
    }

    /// The place of a row's `point` from the left, the bottom and the back, each from 0 to 1.
    pub fn place(&mut self, row: usize, point: [f64; 3]) -> [f64; 3] {
        // In the plane, which point is in front must not follow from the order of the rows.
        let mix = |x: u64| (x ^ (x >> 29)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let shuffled = (mix(mix(row as u64)) >> 40) as f64 / f64::from(1 << 24);
        match self {
            Self::Ranks { scales: [ranks, values], below } => {
                let y = values.place(point[0]);
                let level = pixel(y, below.len());
                below[level] += 1;
                [ranks.place(below[level] as f64), y, shuffled]
            }
            Self::Plane([x, y]) => [x.place(point[0]), y.place(point[1]), shuffled],
            Self::Space { scales, corner, edges } => {
                in_box(corner, edges, [0, 1, 2].map(|axis| scales[axis].place(point[axis])))
            }
        }
    }

    /// What lies behind the points goes into their `image`.
    pub fn draw_axes(&self, scene: &mut Scene, image: &mut Image, panel: Panel, names: &[String]) {
        let ([x, y], names) = match self {
            Self::Ranks { scales, .. } => (scales, ["rank", &names[0]]),
            Self::Plane(scales) => (scales, [names[0].as_str(), &names[1]]),
            Self::Space { scales, corner, edges } => {
                let at = |place| {
                    let [x, y, _] = in_box(corner, edges, place);
                    panel.point(x, y)
                };
                draw_walls(image, at);
                return label_box(scene, at, scales, names);
            }
        };
        panel.frame(scene);
        panel.bottom_axis(scene, x.axis(names[0], panel.ticks()[0]));
        panel.left_axis(scene, y.axis(names[1], panel.ticks()[1]));
    }
}

fn in_box(corner: &[f64; 3], edges: &[[f64; 3]; 3], place: [f64; 3]) -> [f64; 3] {
    [0, 1, 2].map(|i| corner[i] + (0..3).map(|axis| place[axis] * edges[axis][i]).sum::<f64>())
}

/// The edges of the floor and of the two far walls.
fn draw_walls(image: &mut Image, at: impl Fn([f64; 3]) -> (f32, f32)) {
    let paths: [&[[u8; 3]]; 3] = [
        &[[0, 0, 0], [1, 0, 0], [1, 1, 0], [1, 1, 1], [0, 1, 1], [0, 0, 1], [0, 0, 0]],
        &[[0, 0, 0], [0, 1, 0], [1, 1, 0]],
        &[[0, 1, 0], [0, 1, 1]],
    ];
    for path in paths {
        let points: Vec<_> = path.iter().map(|corner| at(corner.map(f64::from))).collect();
        stroke(&points, 1.0).into_iter().for_each(|(pixel, cover)| image.blend(pixel, GREY, cover));
    }
}

/// Ticks' labels and a name along the two near edges of the floor, and up the left.
fn label_box(
    scene: &mut Scene,
    at: impl Fn([f64; 3]) -> (f32, f32),
    scales: &[Scale; 3],
    names: &[String],
) {
    // For each axis: where its edge starts, and the offsets and alignment of labels and name.
    let sides = [
        ([0.0, 0.0, 0.0], (-4, 16), (-12, 46), Align::End),
        ([1.0, 0.0, 0.0], (9, 11), (30, 46), Align::Start),
        ([0.0, 0.0, 0.0], (-8, -3), (0, 0), Align::End),
    ];
    for (index, (start, to_label, to_name, align)) in sides.into_iter().enumerate() {
        let along = |place: f64, (dx, dy): (i32, i32)| {
            let (x, y) = at(std::array::from_fn(|i| if i == index { place } else { start[i] }));
            (x as i32 + dx, y as i32 + dy)
        };
        let [from, to] = [0.0, 1.0].map(|place| along(place, (0, 0)));
        let length = f64::from(to.0 - from.0).hypot(f64::from(to.1 - from.1));
        let axis = scales[index].axis(&names[index], ((length / 36.0) as usize).clamp(2, 6));
        let name = if index == 2 {
            let text = Text::new(axis.name.clone(), along(0.5, (-axis.depth(), 0)), Align::Middle);
            Text { upward: true, ..text }
        } else {
            Text::new(axis.name.clone(), along(0.5, to_name), align)
        };
        scene.texts.push(name);
        let label = |(place, label)| Text::new(label, along(place, to_label), align);
        scene
            .texts
            .extend(axis.ticks.into_iter().map(label).map(|text| Text { size: 14.0, ..text }));
    }
}
