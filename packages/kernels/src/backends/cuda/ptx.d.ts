declare module "*.ptx" {
  const text: string;
  export default text;
}
