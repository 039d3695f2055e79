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
	-- components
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
