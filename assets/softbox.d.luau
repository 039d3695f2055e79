-- What softbox gives a script. `softbox types` prints this file.

export type Entity = {
	name: string,
	parent: Entity?,
	--- In the world.
	position: vector,
	--- Its -Z, in the world.
	forward: vector,
	--- Of the player, a character or a dynamic body, in metres a second.
	velocity: vector,
	--- Whether the player or a character stands on something.
	grounded: boolean,
	--- How its last move_to stands.
	journey: ("moving" | "arrived" | "no_path")?,
	hidden: boolean,
	removed: boolean,
	--- The game's own data. Every script sees what is set in it.
	properties: any,
	children: (self: Entity) -> { Entity },
	--- Moves it in the world, with full precision however far it is from the origin.
	move_by: (self: Entity, offset: vector) -> (),
	--- Has a character walk at this velocity until it is given another.
	walk: (self: Entity, velocity: vector) -> (),
	--- Has the player or a character jump, if it can.
	jump: (self: Entity) -> (),
	--- Has a character find its way to a point. Its script then gets on_arrive or on_no_path.
	move_to: (self: Entity, point: vector) -> (),
	--- Ends a move_to.
	stop: (self: Entity) -> (),
	remove: (self: Entity) -> (),
	--- Fades to a clip of its model. One that is playing already goes on, unless it has ended.
	play: (self: Entity, clip: string | number, options: { speed: number?, offset: number?, loop: boolean?, fade: number? }?) -> (),
	--- The names of the clips that it can play.
	clips: (self: Entity) -> { string },
	--- Opens a door, or starts a mover.
	activate: (self: Entity) -> (),
	--- Shuts a door.
	close: (self: Entity) -> (),
	--- Calls its script's on_message in the next step.
	send: (self: Entity, name: string, value: any) -> (),
	transform: {
		--- The position in the parent's space.
		translate: vector,
		--- Angles about X, Y and Z.
		rotate: vector,
		--- Stretches along the entity's own axes. A negative value mirrors.
		scale: vector,
		--- The order in which the rotations are multiplied: "yxz" is Ry·Rx·Rz.
		order: "xyz" | "xzy" | "yxz" | "yzx" | "zxy" | "zyx",
	},
	textured_quad: {
		--- An image file. Without one the quad is a plain colour.
		texture: string,
		--- A named material, in place of the texture, colour, alpha, light and filter here.
		material: string,
		--- The texture's top left corner.
		corner: vector,
		--- The top edge, from the corner.
		across: vector,
		--- The left edge, from the corner. It need not be perpendicular to the top one.
		down: vector,
		--- How many times the texture repeats along each edge.
		tile: vector,
		--- Multiplies the texture.
		color: string,
		--- "mask" cuts out where alpha is below 0.5. "auto" blends if the colour is translucent, and masks otherwise.
		alpha: "auto" | "opaque" | "mask" | "blend",
		--- Whether the back is drawn too.
		two_sided: boolean,
		--- Ignores light and shadow.
		unlit: boolean,
		--- "nearest" keeps texels square.
		filter: "linear" | "nearest",
		--- Makes it a sprite that faces the camera: "upright" turns only about the vertical. A sprite casts no shadow.
		billboard: "off" | "upright" | "full",
	}?,
	solid: {
		--- "convex" is given by its points, and the others by their size.
		shape: "box" | "ramp" | "stairs" | "cylinder" | "cone" | "sphere" | "arch" | "convex",
		--- Width, height and depth.
		size: vector,
		--- Left out, there are enough for none to be higher than 0.2 m.
		steps: (number)?,
		--- How many flat facets make up a whole circle.
		sides: number,
		--- Whether its curve is shaded as round. Left out, it is with more than 8 sides, so that a hexagon stays a prism.
		smooth: (boolean)?,
		--- Of an arch's piers and crown.
		thickness: number,
		--- The solid is the smallest convex one round these.
		points: { vector },
		--- A cutter is not drawn. It carves its parent and its siblings.
		cut: boolean,
		--- A cutter that names any of these carves its parent and the solids that share one, in place of its siblings.
		cut_sets: { string },
		--- One of the scene's materials, or the colour of a prototype grid.
		material: string,
		--- The faces that differ, by name.
		faces: { [string]: {
			--- Left out, it is the solid's.
			material: string,
			--- P: where the texture's top left corner is.
			corner: (vector)?,
			--- M: the top edge of one repeat.
			across: (vector)?,
			--- N: the left edge of one repeat.
			down: (vector)?,
		} },
		--- Textures line up with the world's grid. With this they move with the solid, and lie as if it stood here.
		texture_lock: ({
			--- Where its origin is.
			translate: vector,
			--- How it is turned.
			rotate: vector,
		})?,
		--- The texture is wrapped round the curve, and moves with the solid. Otherwise it is projected along the axes.
		wrap: boolean,
	}?,
	model: {
		--- A glTF, GLB, OBJ or Quake map file, or a scene.
		path: string,
	}?,
	animator: {
		--- A name, or an index from 0. Left out, it is the first clip.
		clip: string,
		--- 2 is twice as fast, and −1 is backwards.
		speed: number,
		--- Seconds into the clip at which it starts.
		offset: number,
		--- Whether it starts over at its end, or stays there.
		loop: boolean,
		--- Seconds that a change of clip takes in play.
		fade: number,
		--- More glTF files to take clips from. They move the joints that have the same names.
		clips_from: { string },
	}?,
	camera: {
		--- An orthographic camera keeps things the same size at any distance.
		projection: "perspective" | "orthographic",
		--- The vertical field of view of a perspective camera.
		fov: number,
		--- How much an orthographic camera sees from top to bottom.
		height: number,
		--- Nothing nearer than this is drawn.
		near: number,
		--- Nothing farther than this is drawn.
		far: (number)?,
		--- Whether play is seen through it, in place of the player's own view.
		active: boolean,
		--- Seconds that the view takes to move to it in play, and back.
		blend: number,
	}?,
	light: {
		--- Which ways it shines.
		kind: "point" | "spot" | "directional",
		--- Multiplies the intensity.
		color: string,
		--- In candelas, or for a directional light in lux. 3.14 lights a white face fully from a metre away.
		intensity: number,
		--- It fades to nothing here. Left out, it reaches as far as it can be seen.
		range: (number)?,
		--- From its axis to where it begins to fade.
		inner_angle: number,
		--- From its axis to its edge.
		outer_angle: number,
		--- Whether walls stop it.
		shadows: boolean,
	}?,
	shadow: {
		--- Whether it blocks the sun and lights. Turned off, nothing under it does either.
		cast: boolean,
	}?,
	player: {
		--- "first" looks from the eyes, "third" from behind, and "top" from above.
		view: "first" | "third" | "top",
		--- The vertical field of view. Left out, it is that of the settings.
		fov: (number)?,
		--- From the head to the camera. Left out, it is three times the height from behind, and seven from above.
		distance: (number)?,
		--- From the feet to the top of the head.
		height: number,
		--- Half of the body's width.
		radius: number,
		--- In metres a second. The player's sprint is 1.7 times that, and a crouch half.
		speed: number,
		--- How high a jump lifts the feet.
		jump: number,
		--- The highest step that needs no jump.
		step: number,
		--- The steepest ground that can be walked on.
		slope: number,
		--- In kilograms. It weighs on loose things, and decides how far they knock it back.
		mass: number,
		--- In metres a second squared. More makes a jump quicker, and no lower.
		gravity: number,
		--- How well it steers in the air: 0 is not at all, and 1 is as on the ground.
		air_control: number,
		--- How many more times it can jump before it lands.
		air_jumps: number,
		--- How high a tap of the jump key lifts the feet. Left out, every jump is a whole one.
		short_hop: (number)?,
		--- Seconds for which it can still jump after walking off an edge.
		coyote_time: number,
		--- Seconds for which a jump that is pressed too early waits for the landing.
		jump_buffer: number,
		--- How fast it turns to where it goes, in degrees a second.
		turn_speed: number,
	}?,
	character: {
		--- From the feet to the top of the head.
		height: number,
		--- Half of the body's width.
		radius: number,
		--- In metres a second. The player's sprint is 1.7 times that, and a crouch half.
		speed: number,
		--- How high a jump lifts the feet.
		jump: number,
		--- The highest step that needs no jump.
		step: number,
		--- The steepest ground that can be walked on.
		slope: number,
		--- In kilograms. It weighs on loose things, and decides how far they knock it back.
		mass: number,
		--- In metres a second squared. More makes a jump quicker, and no lower.
		gravity: number,
		--- How well it steers in the air: 0 is not at all, and 1 is as on the ground.
		air_control: number,
		--- How many more times it can jump before it lands.
		air_jumps: number,
		--- How high a tap of the jump key lifts the feet. Left out, every jump is a whole one.
		short_hop: (number)?,
		--- Seconds for which it can still jump after walking off an edge.
		coyote_time: number,
		--- Seconds for which a jump that is pressed too early waits for the landing.
		jump_buffer: number,
		--- How fast it turns to where it goes, in degrees a second.
		turn_speed: number,
	}?,
	patrol: {
		--- The name or id of the entity whose children are the points. If that has none, it goes there and back.
		route: string,
		--- The share of the character's speed at which it walks.
		pace: number,
		--- Seconds that it rests at each point.
		wait: number,
		--- Whether it goes from the last point straight to the first, or back the way that it came.
		circuit: boolean,
	}?,
	chase: {
		--- How far it sees.
		range: number,
		--- How wide its cone of sight is, seen from above. Once it gives chase it looks all round.
		angle: number,
		--- Seconds for which it keeps after a player who is out of sight.
		memory: number,
		--- The gap at which it catches the player.
		reach: number,
		--- "respawn" sends a player who is caught to the start, and "finish" ends the game.
		catch: "respawn" | "finish" | "nothing",
		--- Shown when it catches the player.
		message: string,
	}?,
	body: {
		--- "dynamic" falls and can be pushed, "kinematic" goes only where it is put, and "none" is no obstacle.
		kind: "dynamic" | "kinematic" | "none",
		--- In kilograms.
		mass: number,
		--- 0 slides like ice.
		friction: number,
		--- The share of its speed that is left after a bounce.
		bounce: number,
		--- At the start, in metres a second.
		velocity: vector,
	}?,
	collider: {
		--- It is fitted round the geometry. A "hull" is the smallest convex shape.
		shape: "mesh" | "box" | "capsule" | "hull",
		--- With this, one shape of this size stands on the origin, in place of all geometry at and under the entity.
		size: (vector)?,
	}?,
	trigger: {
		--- Width, height and depth.
		size: vector,
		--- The name or id of a door or mover that it sets off, or of a camera that shows the player while inside.
		--- Left out, it is the entity itself.
		target: string,
		--- Shown when the player enters.
		message: string,
	}?,
	spin: {
		--- Degrees a second about X, Y and Z.
		speed: vector,
	}?,
	mover: {
		--- Where it goes, measured from where it starts.
		points: { vector },
		--- In metres a second.
		speed: number,
		--- Seconds that it rests at each end.
		wait: number,
		--- Whether it goes from the last point straight to the start, or back the way that it came.
		circuit: boolean,
		--- With "use" or "trigger", it makes one round trip each time. A trigger can start either.
		start: "always" | "use" | "trigger",
	}?,
	door: {
		--- What it turns about: its origin, or the left or right edge of it and all that is under it.
		hinge: "origin" | "left" | "right",
		--- Whether it turns whichever way takes it away from the player.
		opens_away: boolean,
		--- How far it moves, along its own axes.
		slide: vector,
		--- How far it turns about its hinge. Left out, it is 90° about Y unless the door slides.
		turn: (vector)?,
		--- Seconds that opening takes.
		time: number,
		--- Seconds until it shuts by itself, once its trigger is empty.
		close_after: (number)?,
		--- An item that the player must have picked up.
		key: string,
		--- Whether the use key works on it.
		usable: boolean,
	}?,
	pickup: {
		--- Left out, it is the entity's name.
		item: string,
	}?,
	teleport: {
		--- The name or id of the entity to stand at, facing its −Z.
		to: string,
	}?,
	script: {
		--- A .luau file.
		path: string,
	}?,
	group: {
	}?,
	layer: {
	}?,
	note: {
		--- What it says.
		text: string,
	}?,
	measurement: {
		--- The other end, in the entity's space.
		to: vector,
	}?,
}

export type Action = "forward" | "back" | "left" | "right" | "jump" | "sprint" | "crouch" | "use"

export type Hit = { entity: Entity, point: vector, normal: vector, distance: number }

declare self: Entity

declare properties: any

declare game: {
	time: () -> number,
	player: () -> Entity,
	--- Where the player's eye is, and the way that it looks.
	eye: () -> (vector, vector),
	--- Has play seen through a camera, or with nil the player's own. The change takes `seconds`, or the camera's `blend`.
	set_camera: (camera: Entity?, seconds: number?) -> (),
	find: (name: string) -> Entity?,
	find_all: (name: string) -> { Entity },
	spawn: (template: Entity, position: vector?) -> Entity,
	raycast: (from: vector, direction: vector, distance: number?) -> Hit?,
	--- A size is the radius of a sphere, or the size of a box.
	shapecast: (from: vector, direction: vector, size: number | vector, distance: number?) -> Hit?,
	overlap: (centre: vector, size: number | vector) -> { Entity },
	--- The corners of a way that a character can walk, with both ends.
	find_path: (from: vector, to: vector, character: Entity?) -> { vector }?,
	held: (action: Action) -> boolean,
	pressed: (action: Action) -> boolean,
	--- Each returns a function that cancels the timer.
	after: (seconds: number, work: () -> ()) -> () -> (),
	every: (seconds: number, work: () -> ()) -> () -> (),
	say: (text: string, seconds: number?) -> (),
	status: (text: string) -> (),
	finish: (text: string) -> (),
	respawn: () -> (),
	count: (item: string) -> number,
	give: (item: string, count: number?) -> (),
}
