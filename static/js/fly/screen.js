export class Screen {
  enter() {}

  leave() {}
}
